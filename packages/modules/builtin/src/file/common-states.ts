import { directory } from './folders/directory.ts';
import { symlink } from './links/symlink.ts';
import { managed } from './managed/managed.ts';

export const states = { directory, managed, symlink };
