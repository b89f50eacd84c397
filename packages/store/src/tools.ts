export { backUpStore } from './backup.ts';
export { copyStore } from './copy.ts';
export { storeFile } from './database.ts';
export { publicName } from './postgres/address.ts';
