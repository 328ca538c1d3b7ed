// Describes the gate schema through pgx, with its statement cache and binary results.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	log.SetFlags(0)
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, "")
	check(err)
	defer conn.Close(ctx)
	for _, name := range []string{"gate.condition", "gate.address", "gate.isbn"} {
		loaded, err := conn.LoadType(ctx, name)
		check(err)
		conn.TypeMap().RegisterType(loaded)
	}
	for _, query := range strings.Split(strings.TrimSpace(os.Getenv("PGLAB_GATE_QUERIES")), "\n") {
		rows, err := conn.Query(ctx, query)
		check(err)
		for _, field := range rows.FieldDescriptions() {
			name := "unknown"
			if known, ok := conn.TypeMap().TypeForOID(field.DataTypeOID); ok {
				name = known.Name
			}
			fmt.Println("column", field.Name, name, field.TypeModifier, field.Format)
		}
		for rows.Next() {
			values, err := rows.Values()
			check(err)
			fmt.Println(values...)
		}
		check(rows.Err())
	}
}
