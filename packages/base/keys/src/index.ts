export {
  fingerprintOf,
  type Identity,
  identityFrom,
  isPublicKey,
  isSignedBy,
  KEY_BYTES,
  loadIdentity,
  loadMasterKey,
  type MasterKey,
  masterKeyFile,
  newIdentityFile,
  pinnedMasterKeyFile,
  privateKeyOf,
  signWith,
} from './identity.ts';
export { loadOrCreateKeyFile, readKeyFile, textHoldsKey, textWithoutKeys } from './key-file.ts';
export * from './salt-keys.ts';
export { holdsToken, openTokens, seal } from './tokens.ts';
