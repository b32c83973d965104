"""From a radiograph to a chart: `Model`, the two pipelines, and the steps that they share."""
