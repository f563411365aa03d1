"""What earlier releases stored, turned into the formats of today as it is opened. Only this folder knows old names."""
