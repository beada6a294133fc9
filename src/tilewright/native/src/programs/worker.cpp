// The child process that loads a user's libraries and runs them for the parent.
#include "host/command.h"

int main() { tilewright::serve(); }
