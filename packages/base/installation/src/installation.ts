import { realpathSync } from 'node:fs';
import { join } from 'node:path';

/** Where the .deb and the .rpm install. */
export const PACKAGE_ROOT = '/opt/saltern';

export interface Installation {
  /** The folder that holds `dist/` and `package.json`. */
  readonly root: string;
  /** The Node that runs it. */
  readonly node: string;
  /** True for a package or a tarball, which has its own Node. False for a clone and for what npm installed. */
  readonly isSelfContained: boolean;
  /** The folder of `saltern`, `salt-call` and the others, as people should start them. */
  readonly commandsDir: string;
}

export function installationAt(root: string, node: string): Installation {
  const isSelfContained = node === join(root, 'node/bin/node');
  return { root, node, isSelfContained, commandsDir: join(root, isSelfContained ? 'bin' : 'dist/bin') };
}

/** That of the running command. It is not for the library, whose process starts from somebody else's script. */
export const ownInstallation = (): Installation =>
  installationAt(join(realpathSync(process.argv[1] as string), '../../..'), process.execPath);
