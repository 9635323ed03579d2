"""Pictures of the traces that --trace writes."""
