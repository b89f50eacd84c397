/** Text that a step needs and nobody may see. It prints and serializes as an empty object. */
export class Secret {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  reveal(): string {
    return this.#text;
  }
}

export const secret = (text: string): Secret => new Secret(text);

/** An argument of a command that stands for a private file with these contents, which is removed when the command ends. */
export interface PrivateFile {
  readonly contents: Secret;
  /** Written before the path in the same argument, as `--defaults-extra-file=` is. */
  readonly prefix?: string;
}
