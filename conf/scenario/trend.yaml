title: Recent trends go on, as such trends have elsewhere
