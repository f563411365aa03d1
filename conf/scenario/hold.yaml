title: Every driver stays at its last value
otherwise: hold
