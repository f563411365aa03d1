"""No files import each other in a circle, not even inside functions or for their types."""

from graphlib import TopologicalSorter

import grimp


def test_the_modules_can_be_put_in_an_order():
    graph = grimp.build_graph("co2cast", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 250
