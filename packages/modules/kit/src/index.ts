export * from '@saltern/arguments';
export type {
  Afterwards,
  Applied,
  ApplyContext,
  Catalog,
  Changes,
  Context,
  ExpectedState,
  Fact,
  FunctionDefinition,
  InspectContext,
  MasterServices,
  MineEntry,
  Module,
  PillarRequest,
  Plan,
  ReadContext,
  Reversal,
  RunningJob,
  RunningState,
  StateDefinition,
  StateIdentity,
  Step,
} from '@saltern/engine';
export {
  CannotUndo,
  defineFact,
  defineFunction,
  defineGetter,
  defineState,
  expectedStates,
  holdsSecret,
  REDACTED,
  refused,
  settled,
  transparent,
  unsealed,
  wordsOnUndo,
  wordsOnWatch,
} from '@saltern/engine';
// All of @saltern/host but the local host itself, which a module gets only through its context.
export type {
  Accounts,
  Action,
  CheckedOptions,
  CommandOptions,
  CommandReader,
  CommandResult,
  CommandRunner,
  CopyOptions,
  DnsResolver,
  EditAction,
  EditedLines,
  Endpoint,
  FileAction,
  FileAttributes,
  FileContent,
  FileCopy,
  FileKind,
  FileReader,
  FileStatus,
  FileSystemSpace,
  FileWriter,
  GroupAccount,
  Host,
  HttpExchange,
  HttpResponse,
  Kernel,
  Line,
  LocalAddress,
  LockHolder,
  Network,
  NetworkReader,
  OpenFile,
  PrivateFile,
  ProcessControl,
  ProcessReader,
  ReadOnlyHost,
  Rewrite,
  RunAction,
  RunOptions,
  ShellCall,
  Storage,
  StreamOptions,
  TextFile,
  TreeEntry,
  UserAccount,
} from '@saltern/host';
export {
  absolutePath,
  accountsIn,
  afterEdit,
  bytesOf,
  CommandFailure,
  canonical,
  changesFile,
  complaintIn,
  complaintOf,
  copyTree,
  expandHome,
  indentOf,
  isDirectory,
  isFile,
  isOpenToOthers,
  isPosixShell,
  isSameFile,
  isTrusted,
  joinLines,
  LARGEST_EDITED_BYTES,
  linesOf,
  linesOfText,
  makeFolders,
  move,
  OUTPUT_LIMIT_BYTES,
  operand,
  parseTextFile,
  performAction,
  queryOrFail,
  readTextFile,
  refuseToAdopt,
  replaceByCopy,
  requireUnchanged,
  runOrFail,
  Secret,
  SYSTEM_PATH,
  saveTextFile,
  secret,
  shellCall,
  shortened,
  textOf,
  UNFORESEEN,
  walk,
  withGap,
  withLines,
  withoutEndSlash,
  withoutLeading,
  withSystemFolders,
} from '@saltern/host';
export { isWithin } from '@saltern/text';
export * from './commands/arguments.ts';
export * from './commands/planted-links.ts';
export * from './files/backups.ts';
export * from './files/editing.ts';
export * from './files/encoding.ts';
export * from './files/foresight.ts';
export * from './files/glob.ts';
export * from './files/ownership.ts';
export * from './files/patterns.ts';
export * from './files/secrecy.ts';
export * from './files/system-folders.ts';
export * from './filter-by.ts';
export * from './line-arguments.ts';
export * from './master.ts';
export * from './network/http-client.ts';
export * from './network/interfaces.ts';
export * from './network/names.ts';
export * from './network/routes.ts';
export * from './other-root.ts';
export * from './path-delimiter.ts';
export * from './resource.ts';
export * from './reversals.ts';
export * from './sources/checksums.ts';
export * from './sources/download.ts';
export * from './sources/locate.ts';
export * from './sources/signatures.ts';
export * from './sources/source.ts';
export * from './sources/source-tree.ts';
export * from './sources/template.ts';
export * from './steps.ts';
export * from './system/mounts.ts';
export * from './system/system-files.ts';
export * from './system-file.ts';
