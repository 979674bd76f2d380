opencode-projects-refiled =
    { $folder } has another project id now, so its restored sessions get that one; Undo of their earlier turns leaves
    your files as they are
opencode-projects-relative-folder =
    { $id } had the relative folder { $relative }, on which the list of sessions would fail; it is now in { $folder }
