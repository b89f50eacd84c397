import { directory } from './folders/directory.ts';
import { recurse } from './folders/recurse.ts';
import { nameFunctions } from './functions/names.ts';
import { statusFunctions } from './functions/status.ts';
import { hardlink } from './links/hardlink.ts';
import { symlink } from './links/symlink.ts';
import { managed } from './managed/managed.ts';
import { absent, exists, missing, touch } from './presence.ts';

export const states = { absent, directory, exists, hardlink, managed, missing, recurse, symlink, touch };

export const functions = { ...nameFunctions, ...statusFunctions };
