/** Saltern's own release. A test holds it equal to the one in package.json. */
export const SALTERN_VERSION = '0.1.0';

/** The release of Salt whose behaviour we follow. Formulas branch on it. */
export const SALT_VERSION_INFO: readonly number[] = [3006, 0];

export const SALT_VERSION = SALT_VERSION_INFO.join('.');
