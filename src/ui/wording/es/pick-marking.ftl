pick-marking-ancestor-is-marked = Va con su sesión principal, que está marcada.
pick-marking-nothing-to-trim = No hay nada que recortar: al reanudar se lee toda la sesión.
pick-marking-not-in-archive = No se puede restaurar: el archivo histórico no tiene su contenido.
pick-marking-marked =
    { $count ->
        [one]
            { $protected ->
                [0] { $count } sesión marcada.
                [one] { $count } sesión marcada; { $protected } protegida sin tocar.
               *[other] { $count } sesión marcada; { $protected } protegidas sin tocar.
            }
       *[other]
            { $protected ->
                [0] { $count } sesiones marcadas.
                [one] { $count } sesiones marcadas; { $protected } protegida sin tocar.
               *[other] { $count } sesiones marcadas; { $protected } protegidas sin tocar.
            }
    }
pick-marking-unmarked =
    { $count ->
        [one]
            { $protected ->
                [0] { $count } sesión desmarcada.
                [one] { $count } sesión desmarcada; { $protected } protegida sin tocar.
               *[other] { $count } sesión desmarcada; { $protected } protegidas sin tocar.
            }
       *[other]
            { $protected ->
                [0] { $count } sesiones desmarcadas.
                [one] { $count } sesiones desmarcadas; { $protected } protegida sin tocar.
               *[other] { $count } sesiones desmarcadas; { $protected } protegidas sin tocar.
            }
    }
