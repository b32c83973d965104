"""The page that sets the ablation study beside the paper."""

import io
from pathlib import Path

from PIL import Image, ImageDraw

from opg import experiment
from opg.charting.model import Model
from opg.charting.model_folder import DESCRIPTION_FILE
from opg.data.dataset import read_dataset
from opg.evaluation import report, results, tables
from opg.files import write_whole
from opg.reading.radiograph import read_radiograph
from opg.reporting import overlay
from opg.reporting.picture import crop_to_jaws
from opg.reproduction import verdicts
from opg.reproduction.rows import ROWS, AblationStudy

_PICTURE = "ablations.jpg"


def write_comparison(study: AblationStudy) -> Path:
    """Writes `comparison.md` and its figures, from the rows' stored results."""
    page = [
        f"# `{study.experiment}` beside the paper",
        "Written by `opg reproduce`. The data differ: the paper trained and tested on the "
        "UFBA-UESC radiographs with its dentists' labels, which were never published.",
        *(_dataset_section(study, data_dir) for data_dir in study.data_dirs),
        _picture_section(study),
        _settings_section(study),
    ]
    path = study.output_dir / "comparison.md"
    write_whole(path, "\n\n".join(filter(None, page)) + "\n")
    return path


def _dataset_section(study: AblationStudy, data_dir: Path) -> str:
    rows = {row.title: results.read_numbers(study.results_dir(row, data_dir)) for row in ROWS}
    full, folder = rows[ROWS[0].title], study.results_dir(ROWS[0], data_dir).parent
    figures = report.write_figures(folder, full)
    return "\n\n".join(
        [
            f"## On {folder.name}",
            tables.scope(full.metrics),
            "### The claims",
            verdicts.verdict_table(rows),
            tables.paper_tables({title: row.metrics for title, row in rows.items()}),
            *(f"![{ROWS[0].title}: {name}](<{folder.name}/{name}>)" for name in figures),
        ]
    )


def _picture_section(study: AblationStudy) -> str | None:
    """Shows the test study with the most gaps among 20 teeth or more, where numbering is hard."""
    studies, _ = read_dataset(study.data_dirs[0])
    tested = [each for each in studies if each.split == "test" and each.numbering_is_sound]
    if not tested:
        return None
    chosen = min(tested, key=lambda each: (len(each.objects or ()) < 20, len(each.objects or ())))
    if all((study.model_dir(row) / DESCRIPTION_FILE).exists() for row in ROWS[:4]):
        write_whole(study.output_dir / _PICTURE, _picture(study, chosen.image_path))
    numbers = {tooth.fdi for tooth in chosen.objects or () if tooth.kind == "tooth"}
    labelled = " ".join(str(fdi) for fdi in sorted(filter(None, numbers))) or "not labelled"
    return (
        f"## One study under each ablation\n\n![Four overlays]({_PICTURE})\n\n"
        f"The test study with the fewest teeth, of those with 20 or more. Its teeth: {labelled}."
    )


def _picture(study: AblationStudy, image_path: Path) -> bytes:
    radiograph, tiles = read_radiograph(image_path), []
    for row in ROWS[:4]:
        chart = Model(study.model_dir(row)).chart(radiograph, chart_anyway=True)
        tile = overlay.draw_overlay(crop_to_jaws(radiograph.pixels, chart), chart)
        ImageDraw.Draw(tile).text(
            (14, 10), row.title, "white", overlay.font(36), stroke_width=3, stroke_fill="black"
        )
        tiles.append(tile)
    width, height = tiles[0].width, max(tile.height for tile in tiles)
    sheet = Image.new("RGB", (2 * width, 2 * height))
    for place, tile in enumerate(tiles):
        sheet.paste(tile, (place % 2 * width, place // 2 * height))
    sheet.thumbnail((2000, 2000))
    buffer = io.BytesIO()
    sheet.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def _settings_section(study: AblationStudy) -> str:
    paper = experiment.load_experiment("paper")
    rows = [
        [f"`{name}`", str(paper.flat()[name]), str(value)]
        for name, value in study.config.changes_from(paper).items()
    ]
    return (
        f"## Every setting in which `{study.experiment}` differs from `paper`\n\n"
        + tables.markdown_table(["Setting", "`paper`", f"`{study.experiment}`"], rows)
    )
