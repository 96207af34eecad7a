def timing_charts(run):
    return []
