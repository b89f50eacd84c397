export { backUpStore } from './backup.ts';
export { checkStore } from './check.ts';
export { copyStore } from './copy.ts';
export { describeLoss, isOfHistory, type Loss } from './damage.ts';
export { storeFile } from './database.ts';
export { peekAtMinions } from './peek.ts';
export { publicName } from './postgres/address.ts';
export { repairStore } from './repair.ts';
