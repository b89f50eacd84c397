export {
  fingerprintOf,
  type Identity,
  identityFrom,
  isPublicKey,
  isSignedBy,
  KEY_BYTES,
  loadMasterKey,
  type MasterKey,
  masterKeyFile,
  newIdentityFile,
  signWith,
} from './identity.ts';
export { loadOrCreateKeyFile, readKeyFile, textHoldsKey, textWithoutKeys } from './key-file.ts';
export * from './master-rotations.ts';
export * from './minion-key.ts';
export * from './salt-keys.ts';
export * from './seeds.ts';
export { holdsToken, openTokens, seal } from './tokens.ts';
export * from './trusted-master.ts';
