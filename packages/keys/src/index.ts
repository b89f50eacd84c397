export {
  fingerprintOf,
  type Identity,
  identityFrom,
  isPublicKey,
  isSignedBy,
  loadIdentity,
  loadMasterKey,
  type MasterKey,
  masterKeyFile,
  pinnedMasterKeyFile,
  signWith,
} from './identity.ts';
export { loadOrCreateKeyFile, readKeyFile } from './key-file.ts';
export { openTokens, seal } from './tokens.ts';
