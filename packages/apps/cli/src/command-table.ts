interface CommandModule {
  /** Gets the arguments after the command's name, and gives the exit status. */
  run(argv: string[]): Promise<number>;
}

interface CommandEntry {
  /** One line for `saltern --help`. */
  readonly summary: string;
  load(): Promise<CommandModule>;
}

/** Commands by the word that follows `saltern`. `master` is also `salt-master`, and `salt` is itself. */
export type CommandTable = Readonly<Record<string, CommandEntry>>;
