/** Thrown when a command has nothing left to do but print `output`, as for `--help`, or after a usage error. */
export class CommandEnded extends Error {
  constructor(
    readonly status: number,
    readonly output: string,
  ) {
    super(`The command ended with status ${status}`);
  }
}
