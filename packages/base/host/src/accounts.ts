export interface UserAccount {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly gecos: string;
  readonly home: string;
  readonly shell: string;
}

export interface GroupAccount {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

/** Users and groups by name or number, as the machine's name service has them now. */
export interface Accounts {
  user(nameOrId: string | number): UserAccount | undefined;
  group(nameOrId: string | number): GroupAccount | undefined;
  /** Those of a system that is not running, which has its files and no name service. */
  readonly filesOnly?: boolean;
  /** Whether a preview has pretended to change their files, of which the system's programs know nothing. */
  arePretended?(): boolean;
}
