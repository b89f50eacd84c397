/** Saltern's own release. A command's launcher gives its package's, and a test holds the other equal to package.json's. */
export const SALTERN_VERSION = (globalThis as { salternVersion?: string }).salternVersion ?? '0.1.0';

/** The release of Salt whose behaviour we follow. Formulas branch on it. */
export const SALT_VERSION_INFO: readonly number[] = [3006, 0];

export const SALT_VERSION = SALT_VERSION_INFO.join('.');

export type Versions = Record<string, Record<string, string>>;

/** Of Saltern, of what it runs on, and of the system. */
export function versionsWith(system: Record<string, string>): Versions {
  const { node, v8, openssl } = process.versions;
  return {
    'Salt Version': { Salt: SALT_VERSION, Saltern: SALTERN_VERSION },
    'Dependency Versions': { Node: node, V8: v8, OpenSSL: openssl },
    'System Versions': system,
  };
}

export const reportOfVersions = (versions: Versions): string =>
  Object.entries(versions)
    .map(([title, rows]) => [`${title}:`, ...Object.entries(rows).map(([key, text]) => `${key.padStart(14)}: ${text}`)])
    .map((lines) => lines.join('\n'))
    .join('\n\n');
