// Keeps softmax-run's promise to end with a message, never a signal.

#ifndef SOFTMAX_RUN_FAULTS_H
#define SOFTMAX_RUN_FAULTS_H

namespace mlir::softmax::runner {

/// A closed pipe or a file-size limit then fails the write that meets it. A
/// fault or a failed allocation prints its cause and exits with 1.
void handleFaults();

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_FAULTS_H
