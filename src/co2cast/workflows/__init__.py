"""One file for each command, named after it. Each command is a function that Python can call too.

Four files hold more than one, because users import them from there: `forecast` has `report`, `promote` has
`rollback`, `predict` has `serve`, and `importing` has the `data` commands that change a table.
"""
