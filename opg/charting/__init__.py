"""From pixels to a chart: the networks, coherence decoding and findings."""
