// The pages of docs/reference/ on the commands, their flags and exit statuses.

export async function commandsPages() {
  return [];
}
