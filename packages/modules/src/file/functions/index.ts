import { backupFunctions } from './backups.ts';
import { changingFunctions } from './changing.ts';
import { contentFunctions } from './contents.ts';
import { find } from './find.ts';
import { nameFunctions } from './names.ts';
import { statusFunctions } from './status.ts';

export const functions = {
  ...backupFunctions,
  ...changingFunctions,
  ...contentFunctions,
  ...nameFunctions,
  ...statusFunctions,
  find,
};
