safeguards-not-listed = it was not on the confirmed list
safeguards-used-since-listed = it has been used since the list was made
safeguards-is-volume-or-backup = it is part of an archive, or a backup
safeguards-no-pins = --no-pins applies the rules all the same
