"""One test study as four rows of the ablation study chart it, like the paper's Figure 2."""

import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from opg.charting.model import Model
from opg.charting.model_folder import DESCRIPTION_FILE
from opg.files import write_whole
from opg.reading.radiograph import Radiograph, read_radiograph
from opg.reporting import overlay
from opg.reporting.picture import crop_to_jaws
from opg.reproduction import rows
from opg.reproduction.study import AblationStudy

_FILE = "ablations.jpg"


def picture_section(study: AblationStudy, baseline: rows.Row) -> str | None:
    """Shows the test study with the most gaps among 20 teeth or more, where numbering is hard."""
    tested = [each for each in study.test_sets[0].split.studies if each.numbering_is_sound]
    shown = rows.FULL, rows.WITHOUT_RL, baseline, rows.WITHOUT_SEGMENTATION
    model_dirs = {row.title: next(study.runs(row)).model_dir for row in shown}
    if not tested or not all((each / DESCRIPTION_FILE).exists() for each in model_dirs.values()):
        return None
    chosen = min(tested, key=lambda each: (len(each.objects or ()) < 20, len(each.objects or ())))
    radiograph = read_radiograph(chosen.image_path)
    tiles = [_tile(radiograph, title, folder) for title, folder in model_dirs.items()]
    write_whole(study.output_dir / _FILE, _montage(tiles))
    numbers = {tooth.fdi for tooth in chosen.objects or () if tooth.kind == "tooth"}
    labelled = " ".join(str(fdi) for fdi in sorted(filter(None, numbers))) or "not labelled"
    return (
        f"## One study under each ablation\n\n![Four overlays]({_FILE})\n\n"
        f"The test study with the fewest teeth, of those with 20 or more. Its teeth: {labelled}."
    )


def _tile(radiograph: Radiograph, title: str, model_dir: Path) -> Image.Image:
    chart = Model(model_dir).chart(radiograph, chart_anyway=True)
    tile = overlay.draw_overlay(crop_to_jaws(radiograph.pixels, chart), chart).convert("RGB")
    text, font = title.replace("`", ""), overlay.font(36)
    ImageDraw.Draw(tile).text((14, 10), text, "white", font, stroke_width=3, stroke_fill="black")
    return tile


def _montage(tiles: Sequence[Image.Image]) -> bytes:
    width, height = tiles[0].width, max(tile.height for tile in tiles)
    montage = Image.new("RGB", (2 * width, 2 * height))
    for place, tile in enumerate(tiles):
        montage.paste(tile, (place % 2 * width, place // 2 * height))
    montage.thumbnail((2000, 2000))
    buffer = io.BytesIO()
    montage.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
