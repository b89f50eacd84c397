export async function runOrchestrationProcess(): Promise<void> {}
