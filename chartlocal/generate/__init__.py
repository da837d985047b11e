"""Generate charts with ground-truth tables, in the layout of WB-ChartExtract."""
