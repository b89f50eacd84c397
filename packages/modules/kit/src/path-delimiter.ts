import { arg } from '@saltern/arguments';

/** For a path into grains, pillar or the settings. */
export const pathDelimiter = arg.text.default(':').describe('What separates the parts of the path.');
