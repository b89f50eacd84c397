// From this format on, a return may be compressed, and a job may be `creating`. Older rows are read as they are.
export async function up(): Promise<void> {}
