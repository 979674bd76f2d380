confirmation-no-terminal = { $nothing_done }: no hay ninguna terminal en la que preguntar, así que añade --yes
confirmation-declined = No se ha cambiado nada.
confirmation-choices = { "[s/N]" }

## The answers that mean yes, between spaces. The English ones work in every language.

confirmation-yes = s sí si y yes
