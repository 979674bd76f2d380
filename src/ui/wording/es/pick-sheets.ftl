pick-sheets-note = Nota: { $message }
pick-sheets-warning = Aviso: { $message }
pick-sheets-error = Error: { $message }
pick-sheets-one-by-one = En detalle:
pick-sheets-no-notices = No hay avisos
pick-sheets-notices = Avisos
