pick-sheets-note = Note: { $message }
pick-sheets-warning = Warning: { $message }
pick-sheets-error = Error: { $message }
pick-sheets-one-by-one = One by one:
pick-sheets-no-notices = No notices
pick-sheets-notices = Notices
