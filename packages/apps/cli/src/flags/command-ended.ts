/** Thrown once a command has said all that it has to say, as after `--help` or a usage error. */
export class CommandEnded extends Error {
  constructor(readonly status: number) {
    super(`The command ended with status ${status}`);
  }
}
