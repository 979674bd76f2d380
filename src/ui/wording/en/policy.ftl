policy-file-unknown = it is not known whether the home has a policy file
policy-misnamed = there is only { $misnamed }
policy-rename = rename it to policy.toml
policy-not-in-own-file = { $key } has no place in a home's own file
policy-put-in-named-file = put it into a file that --policy names

policy-unknown-variable = { $variable } is not known, and has no effect
policy-did-you-mean-variable = did you mean { $meant }?

policy-no-file = there is no policy file { $path }
