"""A table with the choices that give its columns their meaning: Settings, roles and the Dataset."""
