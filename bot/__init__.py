"""The application: settings, commands, chat policy and jobs. Only this package reads the environment."""
