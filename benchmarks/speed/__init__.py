"""Time each feature beside a peer, in one run, and print the ratios as Markdown."""
