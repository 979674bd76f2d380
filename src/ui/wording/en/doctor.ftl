doctor-repaired = Repaired { $database }. The file as it was is saved as
doctor-more-sessions = and { $more } more, which --json lists
doctor-remedy = To mend it: { $command }
doctor-damage =
    { $count ->
        [one] { $count } finding, { $damage } of damage.
       *[other] { $count } findings, { $damage } of damage.
    }
doctor-incomplete =
    { $count ->
        [one] { $count } finding; not everything could be checked.
       *[other] { $count } findings; not everything could be checked.
    }
doctor-no-damage =
    { $count ->
        [one] { $count } finding, and no damage.
       *[other] { $count } findings, and no damage.
    }
doctor-not-all-checked = Not everything could be checked.
doctor-nothing-wrong = Found nothing wrong.
doctor-nothing-wrong-now = Checked again, and found nothing wrong.
doctor-uncounted = More may be lost than can be counted, in these tables: { $tables }.
doctor-recent-changes-missing = The latest changes to any session may be missing.
doctor-nothing-lost = No conversation has lost anything.
doctor-no-session = Of no session that can be named
doctor-lost = Lost
doctor-replaced = Lost, and replaced by a placeholder
doctor-recovered = Back from the event log
doctor-earlier = Back from an older page, perhaps without the last change
doctor-doubtful = Kept, but may have been deleted or changed before
doctor-session-row = its title and settings
doctor-messages =
    { $count ->
        [one] { $count } message
       *[other] { $count } messages
    }
doctor-parts =
    { $count ->
        [one] { $count } message part
       *[other] { $count } message parts
    }
doctor-values =
    { $count ->
        [one] { $count } value of { $table }
       *[other] { $count } values of { $table }
    }

doctor-no-dry-run = --repair has no dry run: `doctor` alone changes nothing
