"""What the tests of the numeric algorithms share."""


def found_dimensions(model):
    return sorted(sorted(cluster.values) for cluster in model.clusters_)


def planted_dimensions(frame):
    return sorted(sorted(names) for names in frame.attrs["dimensions"])
