confirmation-no-terminal = { $nothing_done }: there is no terminal to ask on, so add --yes
confirmation-declined = Nothing was changed.
confirmation-choices = { "[y/N]" }

## The answers that mean yes, between spaces. The English ones work in every language.

confirmation-yes = y yes
