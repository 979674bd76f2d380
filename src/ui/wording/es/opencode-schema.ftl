opencode-schema-no-session-table = esta versión no conoce su esquema: no tiene tabla de sesiones
    .hint = quizá lo conozca un opencode-janitor más reciente
opencode-schema-missing-columns =
    esta versión no conoce su esquema: no tiene una tabla { $table } con las columnas { $columns }
    .hint = quizá lo conozca un opencode-janitor más reciente
opencode-schema-import-unfinished = OpenCode 2 no ha terminado de importar las sesiones de 1.x
    .hint = deja OpenCode en ejecución hasta que termine la importación
opencode-schema-unmarked-compactions =
    { $count ->
        [one] a la compactación { $first_number } le faltan las marcas con las que OpenCode reconoce una terminada; se
            lee como terminada
       *[other] a la compactación { $first_number } le faltan las marcas con las que OpenCode reconoce una terminada; se
            lee como terminada, igual que las demás del mismo tipo
    }
opencode-schema-shared = está compartida
opencode-schema-bound-to-workspace = está vinculada a un espacio de trabajo
opencode-schema-work-ahead = tiene trabajo pendiente
