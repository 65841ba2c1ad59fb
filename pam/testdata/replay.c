/* Stands in for the helper. It sends each line of a file as one packet, and
 * takes the file's name from where the bus's address would be. */
#include <stdio.h>
#include <sys/socket.h>

int main(int argc, char **argv)
{
	FILE *packets = argc > 2 ? fopen(argv[2], "r") : nullptr;
	char *line = nullptr;
	size_t room = 0;

	for (ssize_t size; packets != nullptr && (size = getline(&line, &room, packets)) > 0;)
		send(3, line, (size_t)size - (line[size - 1] == '\n'), MSG_NOSIGNAL);
	return 0;
}
