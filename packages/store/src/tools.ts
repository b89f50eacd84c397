export { backUpStore } from './backup.ts';
export { copyStore } from './copy.ts';
export { publicName } from './postgres/address.ts';
export { storeFile } from './sqlite.ts';
