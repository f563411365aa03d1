title: Recent trends go on, and fade as such trends have
