action_endpoint: {actions_module: parts}
